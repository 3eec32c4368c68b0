"""Many runs at once: algorithms × tasks × seeds, on local processes or Ray, and the report that compares them."""
