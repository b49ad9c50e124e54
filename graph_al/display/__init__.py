"""How the terminal, the status page and the browser all word and draw a status."""
