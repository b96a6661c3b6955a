"""`outpace bench`: how fast a configuration runs, and where its time goes."""
