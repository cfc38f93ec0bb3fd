"""`histomine run`: the jobs of a plan, on one machine."""
