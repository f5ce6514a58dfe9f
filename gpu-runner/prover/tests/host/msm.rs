//! The MSM problems whose answers are known.

use ridgeline_prover::group::PointList;
use ridgeline_prover::msm::*;
use ridgeline_prover::points::Subgroup;

#[test]
fn the_known_answer_is_arkworks_own_and_changes_with_one_scalar() {
    for group in Subgroup::all() {
        let mut problem = Problem::new(group, 37, (PointMix::Distinct, ScalarMix::Edges), 1);
        let points =
            PointList::multiples_of_generator(group.curve, group.group, &problem.logarithms);
        let sum = points.msm_on_cpu(&problem.scalars);
        assert_eq!(sum, problem.answer());
        problem.scalars[5] = problem.logarithms[5];
        assert_ne!(sum, problem.answer());
    }
}
