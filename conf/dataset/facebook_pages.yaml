_target_: graph_al.data.readers.musae.Musae
name: facebook_pages
url: https://github.com/benedekrozemberczki/MUSAE/raw/master/input
members: [facebook]
roles: {train: [], validation: [], test: [0]}
id_column: id
label_column: page_type
num_features: 4714
sha256:
  facebook.json: ea870537646a93642a0008d38aa9bfeff02018070ba97b1f3f469d9622626436
  facebook_edges.csv: 7c50d8f02a75cc0829577814a1fc14535164daa38d79c3612340c9e9cdbd4022
  facebook_target.csv: 7bd96eafea3c2ca40f44bfa9e73642194696c21e38c7b29ed409c32ad14075cd
