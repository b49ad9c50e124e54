"""DGL models, the reference trainer that serves them all, and the compiled engine for the GCN."""
