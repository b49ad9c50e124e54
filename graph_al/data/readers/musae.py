"""Reads the graphs of Facebook pages and Twitch streamers (Rozemberczki, Allen and Sarkar 2021)."""

import json

import numpy as np
import pandas as pd
import scipy.sparse as sp
from pydantic import PositiveInt

from graph_al.data.dataset import Dataset, GraphRoles, LabelledGraph
from graph_al.data.graph import Graph
from graph_al.data.readers.published import PublishedDataset
from graph_al.utils.errors import UserError
from graph_al.utils.settings import settings


@settings
class Musae(PublishedDataset):
    """Reads one graph for each file prefix in `members`. `roles` says what each graph is for."""

    members: list[str]
    roles: GraphRoles
    id_column: str
    label_column: str
    num_features: PositiveInt

    def load(self) -> Dataset:
        """Read the graphs that have a role."""
        if max(self.roles.members) >= len(self.members):
            raise UserError(f"dataset.roles goes past the {len(self.members)} dataset.members.")
        family = {position: self._read(self.members[position]) for position in self.roles.members}
        return self.roles.assign(self.name, family)

    def _read(self, member: str) -> LabelledGraph:
        """Read one graph. Its JSON file lists, for each node, the binary features that are 1."""
        with self.open_file(f"edges/{member}_edges.csv") as path:
            edges = pd.read_csv(path, dtype=np.int64).to_numpy()
        with self.open_file(f"target/{member}_target.csv") as path:
            # The French table lists two nodes twice.
            table = pd.read_csv(path).drop_duplicates(self.id_column).set_index(self.id_column)
            classes = table[self.label_column].loc[np.arange(len(table))]
            labels, _ = pd.factorize(classes, sort=True)
        with self.open_file(f"features/{member}.json") as path:
            active = json.loads(path.read_bytes())
            rows, columns = np.array(
                [(int(node), col) for node in active for col in active[node]]
            ).T
            shape = (len(labels), self.num_features)
            features = sp.csr_array((np.ones(len(rows), bool), (rows, columns)), shape)
        with self.wrap_assembly_errors():
            name = member if len(self.members) > 1 else self.name
            return LabelledGraph.of(name, Graph(edges, len(labels), features), labels)
