"""What a person touches. Talks to the daemon through the protocol only."""
