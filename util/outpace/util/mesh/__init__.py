"""How tiles join, how they are cut into patches, and the tables that fill halos."""
