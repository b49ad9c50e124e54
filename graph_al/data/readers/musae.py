"""Facebook pages and Twitch streamers (Rozemberczki, Allen and Sarkar 2021)."""

import json

import numpy as np
import pandas as pd
import scipy.sparse as sp
from pydantic import PositiveInt

from graph_al.data.dataset import Dataset, LabelledGraph, Roles
from graph_al.data.graph import Graph
from graph_al.data.readers.published import Published
from graph_al.utils.errors import UserError
from graph_al.utils.settings import settings


@settings
class Musae(Published):
    """One graph per file prefix in `members`; several with `roles` make a family."""

    members: list[str]
    roles: Roles
    id_column: str
    label_column: str
    num_features: PositiveInt

    def load(self) -> Dataset:
        if max(self.roles.members) >= len(self.members):
            raise UserError(f"dataset.roles goes past the {len(self.members)} dataset.members.")
        family = {position: self._read(self.members[position]) for position in self.roles.members}
        return self.roles.assign(self.name, family)

    def _read(self, member: str) -> LabelledGraph:
        with self.opened(f"edges/{member}_edges.csv") as path:
            edges = pd.read_csv(path, dtype=np.int64).to_numpy()
        with self.opened(f"target/{member}_target.csv") as path:
            # The French table lists two nodes twice.
            table = pd.read_csv(path).drop_duplicates(self.id_column).set_index(self.id_column)
            classes = table[self.label_column].loc[np.arange(len(table))]
            labels, _ = pd.factorize(classes, sort=True)
        with self.opened(f"features/{member}.json") as path:
            owned = json.loads(path.read_bytes())
            rows, columns = np.array([(int(node), id_) for node in owned for id_ in owned[node]]).T
            shape = (len(labels), self.num_features)
            features = sp.csr_array((np.ones(len(rows), bool), (rows, columns)), shape)
        with self.assembling():
            name = member if len(self.members) > 1 else self.name
            return LabelledGraph.of(name, Graph(edges, len(labels), features), labels)
