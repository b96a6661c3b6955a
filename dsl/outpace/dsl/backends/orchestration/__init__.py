"""DaCe orchestration: run each stretch of a program that needs no Python as one SDFG."""
