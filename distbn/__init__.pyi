# The public names, for type checkers; `__init__.py` imports them on first use.

from distbn.api.audit import audit as audit
from distbn.api.bootstrap import bootstrap as bootstrap
from distbn.api.compare import compare as compare
from distbn.api.convert import convert as convert
from distbn.api.evaluate import evaluate as evaluate
from distbn.api.fit import fit as fit
from distbn.api.jobs import collect as collect
from distbn.api.jobs import status as status
from distbn.api.jobs import stop as stop
from distbn.api.learn import learn as learn
from distbn.api.margins import margins as margins
from distbn.api.report import report as report
from distbn.api.resume import resume as resume
from distbn.api.sample import sample as sample
from distbn.api.score import score as score
from distbn.api.submit import submit as submit
from distbn.api.verify import verify as verify
from distbn.api.watch import watch as watch
from distbn.errors import DistbnError as DistbnError
from distbn.errors import InputError as InputError
from distbn.formats.graphs.reading import read_graph as read_graph
from distbn.formats.networks.files import read_network as read_network
from distbn.graphs.dag import Dag as Dag
from distbn.graphs.essential import EssentialGraph as EssentialGraph
from distbn.graphs.essential import essential_graph as essential_graph
from distbn.model.local_scores import LocalScores as LocalScores
from distbn.networks.network import Network as Network
from distbn.options.analysis_options import Asked as Asked
from distbn.options.graph_class import GraphClass as GraphClass
from distbn.options.knowledge import Knowledge as Knowledge
from distbn.options.runtime_options import RuntimeOptions as RuntimeOptions
from distbn.options.score_spec import ScoreSpec as ScoreSpec
from distbn.options.table_options import TableOptions as TableOptions
from distbn.results.audit import Audit as Audit
from distbn.results.bootstrap import Bootstrap as Bootstrap
from distbn.results.evaluation import Evaluation as Evaluation
from distbn.results.margins import Margins as Margins
from distbn.results.progress import Progress as Progress
from distbn.results.result import Result as Result
from distbn.results.result import RunFailed as RunFailed
from distbn.results.run_status import RunStatus as RunStatus
from distbn.results.verification import Verification as Verification

__version__: str
