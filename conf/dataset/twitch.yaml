_target_: graph_al.data.readers.musae.Musae
name: twitch
url: https://github.com/benedekrozemberczki/MUSAE/raw/master/input
members: [ENGB, ES, FR, PTBR, RU]
roles: {train: [0, 1], validation: [2], test: [3, 4]}
id_column: new_id
label_column: mature
num_features: 3170
sha256:
  ENGB.json: d55948bd911ab28e0a89c4946562d5a8b363b9a7e4216e1a4986f37c74caa777
  ENGB_edges.csv: 5ea4d7f7267454e9523577eb2a9b4dcb7a22dd660a548240f01b815d08e0e3cc
  ENGB_target.csv: e9d51399878216d2dd662b0a152b602cccde7b5cbb8452cb91d9379f64114443
  ES.json: dec4b672183f9cb04524ee605b763cc14244ed88eb766147a3f954e9abe30d59
  ES_edges.csv: 17801d2cc45fc4909a431ce7a190c0565d4af87b0548ca7705cf2bef7da4c884
  ES_target.csv: f843427bae58289100e78c6c211fa4a1ae0d5fbf2c665841df9e390b00dcffb5
  FR.json: 490ff6a0afb0838fea1696980b14b3fcb9e8932d18e1f5172f066e45d97daa46
  FR_edges.csv: 9924263f7e8edaa7278dcbc37bd90c8712cb0ea1726d85e054a5588b7959f887
  FR_target.csv: dd0a9e7ba565cbb95ae66003892709742bd08c26387656e3e235fc25205663b4
  PTBR.json: 5012dee29ca3ae57cbdb4f46279506e3b87ff79d8c43affcafd7576acb21f960
  PTBR_edges.csv: b72d93a3c8a82883771a2f3822fce229885fa0d40367fb105c0535fb36c773b9
  PTBR_target.csv: ecba7d1287e72ae7c3f42c922be475283288c0c67346245c72109690460444bd
  RU.json: 7767f5d6fdb405cc5cd4267bd3dd0371cbd585ef3f3bec6b5d156880fe42e30a
  RU_edges.csv: fd307587a550289f746056ea12a7336171ab2053c9e08c42dba77499126ca5b2
  RU_target.csv: db7617528355be994352e491e7b25d060fed466d0d81c09cadd90fa10f15c071
