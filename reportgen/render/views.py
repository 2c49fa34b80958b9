"""Putting together a run's view from its job's timeline."""

from reportgen.analysis.assessment import Assessment
from reportgen.analysis.changes import changes
from reportgen.analysis.notes import JobNotes
from reportgen.analysis.timeline import Timeline
from reportgen.render.clock import Clock
from reportgen.render.privacy import public_assessment, public_brief, public_changes
from reportgen.render.run_view import RunView


class JobViews:
    """Asked for runs in order, it loads each only once."""

    def __init__(self, timeline: Timeline, notes: JobNotes, *, public: bool = False) -> None:
        self._timeline = timeline
        self._notes = notes
        self._public = public
        self._clock = Clock(timeline.zone)
        self._last_decided: Assessment | None = None

    def run(self, position: int, assessment: Assessment | None = None) -> RunView:
        timeline, brief = self._timeline, self._timeline[position]
        assessment = assessment or timeline.assessment(position)
        changed = changes(timeline, brief, assessment, self._last_decided)
        if brief.decided:
            self._last_decided = assessment
        if self._public:
            return RunView(
                public_assessment(assessment),
                timeline.profile,
                public_brief(brief),
                self._clock,
                public_changes(changed),
                public=True,
            )
        return RunView(assessment, timeline.profile, brief, self._clock, changed, self._notes.on_run(brief))
