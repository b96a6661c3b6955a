"""The history files of an FMS `diag_table`. FMS's conventions are all in this folder."""
