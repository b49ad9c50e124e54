sources: [sbm]
episodes: 1200
