"""Simulates liquid argon, and works out a figure from every frame in a Python loop over atoms."""

import sys

import numpy as np
import numpy.typing as npt
import openmm
from openmm import unit
from stopwatch import timed

FIXED = "--fixed" in sys.argv
SIDE, SPACING_NM, FRAMES, STEPS_PER_FRAME = 24, 0.38, 25, 100


def radius_of_gyration(positions: npt.NDArray[np.float64]) -> float:
    centre = positions.mean(axis=0)
    if FIXED:
        return float(np.sqrt(((positions - centre) ** 2).sum(axis=1).mean()))
    total = 0.0
    for position in positions:
        total += np.sum((position - centre) ** 2)
    return float(np.sqrt(total / len(positions)))


def argon() -> openmm.System:
    system, forces = openmm.System(), openmm.NonbondedForce()
    edge = SIDE * SPACING_NM
    box = [openmm.Vec3(edge, 0, 0), openmm.Vec3(0, edge, 0), openmm.Vec3(0, 0, edge)]
    system.setDefaultPeriodicBoxVectors(*box)
    forces.setNonbondedMethod(openmm.NonbondedForce.CutoffPeriodic)
    forces.setCutoffDistance(1.2)
    for _ in range(SIDE**3):
        system.addParticle(39.9)
        forces.addParticle(0.0, 0.34, 0.99)
    system.addForce(forces)
    return system


def main() -> None:
    integrator = openmm.LangevinMiddleIntegrator(90.0, 1.0, 0.004)
    context = openmm.Context(argon(), integrator, openmm.Platform.getPlatformByName("CUDA"))
    context.setPositions(np.indices((SIDE,) * 3).reshape(3, -1).T.copy() * SPACING_NM)
    radii = []
    for _ in timed(range(FRAMES)):
        integrator.step(STEPS_PER_FRAME)
        positions = context.getState(getPositions=True).getPositions(asNumpy=True)
        radii.append(radius_of_gyration(positions.value_in_unit(unit.nanometer)))
    print(f"radius {radii[-1]:.3f} nm")


if __name__ == "__main__":
    main()
