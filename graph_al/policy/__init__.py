"""What a learned query policy is: its state, its network and its file."""
