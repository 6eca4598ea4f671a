"""Checks a run's claims against its certificate."""

import math
from dataclasses import dataclass
from pathlib import Path

from distbn.api.verification.enumerator_rerun import rerun_enumerator
from distbn.api.verification.read_errors import convert_read_errors
from distbn.api.verification.stated_problem import StatedProblem, load_problem
from distbn.api.verification.stated_result import derive_result_fields, read_result
from distbn.checker.certificate import FORMAT_VERSIONS, Certificate
from distbn.checker.coverage import (
    CoverageChecker,
    LocalScoreFunction,
    enumerate_legal_sets,
    estimate_enumeration_cost,
    get_parent_set_scores,
)
from distbn.checker.errors import InvalidCertificateError, require_condition
from distbn.checker.formulas import FormulaScorer
from distbn.checker.input_scores import InputScores
from distbn.checker.lagrangian import sum_rounding_up
from distbn.checker.proved_bounds import combine_bounds, compute_rescored_tree_bound
from distbn.checker.result_fields import check_field
from distbn.checker.search_space import check_set_counts
from distbn.errors import DistbnError
from distbn.formats.archive import read_archive
from distbn.model.dataset import CategoricalColumn, Dataset
from distbn.model.families import Families
from distbn.model.local_scores import LocalScores
from distbn.model.scope import Scope
from distbn.options.runtime_options import RuntimeOptions
from distbn.options.score_spec import ScoreFunction
from distbn.pipeline.input_source import Source
from distbn.results.verification import ParentSetSource, Verification
from distbn.storage.file_names import CERTIFICATE_FILE, RESULT_FILE


@dataclass(frozen=True, slots=True)
class RunVerifier:
    """Reads a run directory and passes its content to the checker.

    A dataset's legal parent sets are enumerated if that costs at most `max_enumeration_cost` rows,
    about a second by default. Otherwise the solver's scoring is rerun to list them.
    """

    run_directory: Path
    memory_limit: int
    runtime: RuntimeOptions
    max_enumeration_cost: int = 10**8

    def verify_run(
        self, source: Source | None = None, score: ScoreFunction | None = None
    ) -> Verification:
        try:
            return self._check_result(load_problem(self.run_directory, source, score))
        except InvalidCertificateError as error:
            return Verification(valid=False, reason=str(error))
        except MemoryError:
            raise DistbnError(
                f"{self.run_directory}: verification ran out of memory. Raise --memory."
            ) from None

    def _check_result(self, problem: StatedProblem) -> Verification:
        certificate, version = self._read_certificate(problem)
        result, rules = read_result(self.run_directory, problem), problem.rules
        claim, scores = result.claim, InputScores(problem.data, problem.spec, rules)
        score = scores.compute_dag_score(claim.parents, problem.max_parents)
        coverage = _rescore_certificate(problem, certificate, version, scores)
        origin = self._check_coverage(problem, result.covered_size, scores.scorer, coverage)
        with convert_read_errors(self.run_directory / CERTIFICATE_FILE):
            tree_bound = compute_rescored_tree_bound(
                certificate, coverage, rules, scores.min_tolerance, self.memory_limit
            )
        global_bound = tree_bound if result.is_request_covered else math.inf
        tolerance = scores.get_total_tolerance(score, global_bound)
        claim.check_score(score, tolerance if isinstance(problem.data, Dataset) else 0.0)
        proved_bounds = combine_bounds(score, tree_bound, global_bound)
        # The global proof is replayed only if the tree leaves some claim unproved.
        if any(proved_bounds[scope] > bound + tolerance for scope, bound in claim.bounds.items()):
            replayed_bound = self._replay_global_proof(
                problem, certificate, result.covered_size, scores.scorer, coverage
            )
            global_bound = min(global_bound, replayed_bound)
            proved_bounds = combine_bounds(score, tree_bound, global_bound)
        require_condition(
            score <= global_bound + tolerance,
            f"The DAG scores {score}, which contradicts the certificate's bound {global_bound}.",
        )
        for scope in claim.bounds:
            claim.check_bound(scope, score, proved_bounds[scope], tolerance)
        with convert_read_errors(self.run_directory / RESULT_FILE):
            check_set_counts(result.fields["search_space"], certificate.families)
            for key, expected in derive_result_fields(problem, claim.parents).items():
                check_field(result.fields.get(key), expected, key)
        return Verification(
            valid=True,
            status=claim.status,
            scope=claim.scope,
            score=score,
            bound=claim.bounds[claim.scope],
            global_bound=claim.bounds.get(Scope.REQUESTED_PROBLEM),
            search_space_bound=claim.bounds[Scope.SEARCH_SPACE],
            network_proved=Scope.REQUESTED_PROBLEM in claim.optimal_scopes,
            covered_max_parents=result.covered_size,
            proved_bound=proved_bounds[claim.scope],
            tolerance=tolerance,
            score_error=coverage.score_error + coverage.dominance_excess,
            parent_sets_from=origin,
        )

    def _replay_global_proof(
        self,
        problem: StatedProblem,
        certificate: Certificate,
        covered_size: int | None,
        scorer: LocalScoreFunction,
        coverage: CoverageChecker,
    ) -> float:
        """Return the bound that the `global_` arrays prove, or inf if there are none."""
        if not (certificate.global_arrays and isinstance(problem.data, Dataset)):
            return math.inf
        if "global_subset_dp" in certificate.global_arrays:
            from distbn.checker.global_subsets import compute_subset_bound

            arguments = problem.spec.name, problem.rules, problem.max_parents, self.memory_limit
            return compute_subset_bound(problem.data, *arguments)
        from distbn.checker.global_bound import compute_global_bound

        with convert_read_errors(self.run_directory / CERTIFICATE_FILE):
            bound = compute_global_bound(
                certificate.global_arrays,
                problem.data,
                problem.spec,
                problem.rules,
                problem.max_parents,
                coverage.rescored_families,
                problem.rules.variable_count if covered_size is None else covered_size,
                scorer,
                self.memory_limit,
            )
        return sum_rounding_up([bound, coverage.dominance_excess])

    def _read_certificate(self, problem: StatedProblem) -> tuple[Certificate, int]:
        """Return the certificate and its format version."""
        path = self.run_directory / CERTIFICATE_FILE
        require_condition(
            path.exists(), f"{path} is missing. A run writes it only with --certificate."
        )
        with convert_read_errors(path):
            archive = read_archive(path)
            version = archive.header["format_version"]
            require_condition(
                version in FORMAT_VERSIONS, f"{path} has the unknown version {version!r}."
            )
            require_condition(
                archive.header["run"] == problem.manifest.digest,
                f"{path} belongs to another input, or to other options.",
            )
            certificate = Certificate(archive.arrays, self.memory_limit)
        actual, expected = certificate.families.variable_count, problem.rules.variable_count
        require_condition(
            actual == expected, f"{path} has {actual} variables, but the input has {expected}."
        )
        return certificate, version

    def _check_coverage(
        self,
        problem: StatedProblem,
        covered_size: int | None,
        scorer: LocalScoreFunction,
        coverage: CoverageChecker,
    ) -> ParentSetSource:
        """Check every parent set of the search space, and return where the list came from."""
        data, rules, children = problem.data, problem.rules, range(problem.rules.variable_count)
        if isinstance(data, LocalScores):
            for child in children:
                coverage.check_candidates(child, get_parent_set_scores(data.families, child))
            return "file"
        assert isinstance(scorer, FormulaScorer)
        max_size = rules.variable_count if covered_size is None else covered_size
        if estimate_enumeration_cost(scorer, rules, max_size) <= self.max_enumeration_cost:
            for child in children:
                coverage.check_candidates(child, enumerate_legal_sets(rules, max_size, child))
            return "enumeration"

        def check_families(families: Families) -> None:
            for child in children:
                parent_sets = get_parent_set_scores(families, child)
                coverage.check_candidates(child, (p for p in parent_sets if len(p) <= max_size))

        listed_count = coverage.rescored_families.family_count
        rerun_enumerator(
            self.memory_limit,
            self.runtime,
            problem,
            data,
            covered_size,
            listed_count,
            check_families,
        )
        return "scorer"


def _rescore_certificate(
    problem: StatedProblem, certificate: Certificate, version: int, scores: InputScores
) -> CoverageChecker:
    data, rules = problem.data, problem.rules
    try:
        return CoverageChecker(
            certificate.families,
            scores.score_family,
            rules,
            data.variables,
            scores.get_family_tolerance,
        )
    except InvalidCertificateError as error:
        columns = data.columns if isinstance(data, Dataset) else ()
        if version > 1 or all(isinstance(column, CategoricalColumn) for column in columns):
            raise
        raise InvalidCertificateError(
            f"{error} Versions up to 0.2.0 scored nearly collinear columns inaccurately; "
            "run `distbn learn` again."
        ) from None
