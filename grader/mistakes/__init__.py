"""The mistakes that learners make: each one's id, hint and wrong rules."""
