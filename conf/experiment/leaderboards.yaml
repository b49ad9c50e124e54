title: The leaderboard, and its leading methods under wrong answers, a rare class and APPNP
members: [leaderboard, leaderboard_noisy, leaderboard_rare, leaderboard_appnp]
