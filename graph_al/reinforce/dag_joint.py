"""DAG-Joint: one policy, trained on all source graphs at once (Eq. 3)."""

from graph_al.data.dataset import Dataset
from graph_al.errors import UserError
from graph_al.parallel import Workers
from graph_al.policy.policy import Policy
from graph_al.reinforce.base import Trained
from graph_al.reinforce.sources import Transfer
from graph_al.reinforce.training import PolicyTraining
from graph_al.settings import settings
from graph_al.simulation import Setup


@settings
class DAGJoint(Transfer, PolicyTraining):
    def train(self, dataset: Dataset, setup: Setup, workers: Workers) -> list[Trained]:
        if self.policy:
            policy = Policy.load(self.policy)
        else:
            policy = self.learn(self.source_graphs(dataset, setup), dataset.targets, setup, workers)
        for target in dataset.targets:
            if any(source.signature == target.graph.signature for source in policy.sources):
                raise UserError(
                    f"The policy was trained on {target.name}, so this would be no transfer. "
                    "Score another dataset, or apply it with strategy=dag_single."
                )
        return [self.applied(policy, target, setup) for target in dataset.targets]
