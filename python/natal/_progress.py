import sys
import warnings
from time import monotonic
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from natal._simulation import Simulation


class Progress:
    """A bar that appears after a second: a widget in a notebook, and text elsewhere."""

    def __init__(self, simulation: "Simulation", end: float, last: float) -> None:
        self.simulation, self.end, self.last = simulation, end, last
        self.start = simulation.time, simulation.steps, simulation._session.updates, monotonic()
        self.next_update = monotonic() + 1
        self.bar: Any = None

    def update(self) -> None:
        simulation, (time, steps, updates, began) = self.simulation, self.start
        if self.bar is None:
            with warnings.catch_warnings(action="ignore"):  # of a notebook without widgets
                from tqdm.auto import tqdm
            self.bar = tqdm(total=1.0, bar_format="{percentage:3.0f}%|{bar}| {remaining} left{postfix}")
        done = max((simulation.time - time) / (self.end - time), (simulation.steps - steps) / (self.last - steps))
        rate = (simulation._session.updates - updates) / (monotonic() - began)
        self.bar.set_postfix_str(f"step {simulation.steps}, t = {simulation.time:.4g}, {rate:.3g} updates/s", False)
        self.bar.update(min(done, 1) - self.bar.n)
        watched = sys.stderr.isatty() or "ipykernel" in sys.modules
        self.next_update = monotonic() + (0.2 if watched else 30)

    def close(self) -> None:
        if self.bar is not None:
            self.update()
            self.bar.close()
