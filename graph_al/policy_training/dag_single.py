"""DAG-Single: REINFORCE on the very graph that is scored, less its test nodes (Eq. 2)."""

from graph_al.data.dataset import Dataset
from graph_al.policy.policy import Policy
from graph_al.policy_training.base import Trained, applied
from graph_al.policy_training.reinforce import PolicyTraining
from graph_al.policy_training.sources import SourceGraphs
from graph_al.simulation.run import Setup
from graph_al.strategies.dag import DAG
from graph_al.utils.parallel import Workers
from graph_al.utils.settings import settings


@settings
class DAGSingle(PolicyTraining):
    def train(self, dataset: Dataset, setup: Setup, workers: Workers) -> list[Trained]:
        trained = []
        for target in dataset.targets:
            if self.policy:
                policy = Policy.load(self.policy)
            else:
                policy = self.learn(SourceGraphs([target], [target]), [], setup, workers)
            trained.append(applied(DAG(policy, self.greedy), target, setup))
        return trained
