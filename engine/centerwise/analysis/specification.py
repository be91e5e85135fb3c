"""Everything that the user has chosen for one study."""

from centerwise.data.groups import GroupSpec
from centerwise.data.specification import CohortSpec
from centerwise.development.score import ScoreSpec
from centerwise.development.specification import DevelopmentSpec, ExternalSpec
from centerwise.models.specification import ScanSpec
from centerwise.performance.specification import PerformanceSpec
from centerwise.posterior.specification import CentersSpec
from centerwise.simulation.specification import SimulationSpec
from centerwise.values import Spec


class Specification(Spec):
    """One field for each page. The dashboard, the command line and the Python API all build this."""

    cohort: CohortSpec | None = None
    groups: GroupSpec = GroupSpec()
    scan: ScanSpec = ScanSpec()
    centers: CentersSpec = CentersSpec()
    performance: PerformanceSpec = PerformanceSpec()
    development: DevelopmentSpec = DevelopmentSpec()
    external: ExternalSpec | None = None
    score: ScoreSpec | None = None
    simulation: SimulationSpec | None = None
