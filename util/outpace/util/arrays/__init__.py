"""Arrays that know their dimensions, and the records that describe variables."""
