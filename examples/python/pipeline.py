"""One run of a pipeline, through the `afterloop` package: reads its lessons, then reports a rejection.

Usage: pipeline.py <run>, with AFTERLOOP_URL set
"""

import sys

from afterloop import Afterloop, AfterloopError


def run_pipeline(loop: Afterloop, run: str) -> None:
    lessons = loop.lessons("generation", run=run, max_tokens=300)
    print(f"Fix the failing test.\n\n{lessons.text}".strip())
    rejection = {
        "type": "guardrail.skipped",
        "id": f"{run}-rejected",
        "run": run,
        "stage": "generation",
        "reason": "guardrail_rejected",
        "rules": ["protected_path"],
    }
    loop.emit(rejection)


if __name__ == "__main__":
    try:
        with Afterloop() as client:
            run_pipeline(client, sys.argv[1])
    except AfterloopError as error:
        sys.exit(str(error))
