# `make pretrained`: the policy that `strategy=dag_pretrained` applies.
defaults:
  - config
  - override strategy: dag_lookahead
  - _self_

strategy:
  sources: [cora, citeseer, coauthor_cs, amazon_photo, facebook_pages, chameleon_filtered, twitch,
            airports_europe, pcg]
  turns: {generated: 3, ENGB: 1, ES: 1, europe: 1, pcg: 1}
  episodes: 7680

protocol:
  score_on: validation
