"""DAG-Joint: one policy, trained on all source graphs at once (Eq. 3)."""

import logging

from graph_al.data.dataset import Dataset, LabelledGraph
from graph_al.data.download import MissingDataError
from graph_al.policy.policy import Policy
from graph_al.policy_training.base import Trained, applied
from graph_al.policy_training.reinforce import PolicyTraining
from graph_al.policy_training.sources import Transfer, load_named
from graph_al.simulation.run import Setup
from graph_al.strategies.dag import DAG
from graph_al.utils.errors import UserError
from graph_al.utils.parallel import Workers
from graph_al.utils.settings import settings

log = logging.getLogger(__name__)


@settings
class DAGJoint(Transfer, PolicyTraining):
    other_targets: list[str]

    def companions(self) -> list[LabelledGraph]:
        """The graphs that struc2vec is fitted on as well, so that the policy can meet them too."""
        graphs = []
        for name in self.other_targets:
            try:
                graphs += load_named(name).targets
            except MissingDataError:
                log.warning("%s is missing, so the policy will not be able to meet it.", name)
        return graphs

    def train(self, dataset: Dataset, setup: Setup, workers: Workers) -> list[Trained]:
        if self.policy:
            policy = Policy.load(self.policy)
        else:
            sources = self.source_graphs(dataset, setup)
            policy = self.learn(sources, dataset.targets + self.companions(), setup, workers)
        for target in dataset.targets:
            if any(source.signature == target.signature for source in policy.sources):
                raise UserError(
                    f"The policy was trained on {target.name}, so this would be no transfer. "
                    "Score another dataset, or apply it with strategy=dag_single."
                )
        return [applied(DAG(policy, self.greedy), target, setup) for target in dataset.targets]
