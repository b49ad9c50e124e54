title: The three rivals that have published figures, each under its own protocol
members: [gpa_published, grain_published, diffusal_published]
