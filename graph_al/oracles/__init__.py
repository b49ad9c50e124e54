"""Who answers in a simulation."""
