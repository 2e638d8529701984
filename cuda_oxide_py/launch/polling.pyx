"""A launch that spins until somebody writes a flag. That write must not wait for it.

So the polled bytes get no record, and are held instead, which makes frees and reuse wait. Other
libraries' streams are waited for before the launch, but do not wait for it on the flag's account.
"""

from ..submit.handshake cimport note_polling, sharer_streams


cdef int run_polling(Submission submission, Work launch) except -1:
    is_chosen = submission.named_stream is not None or submission.scope.policy is None
    if submission.is_recorded or not is_chosen:
        submission.accesses.polls = False  # Where the runtime chooses the order, it is a read.
        return submission.run(launch)
    cdef Submission ready = Submission(None, submission.stream)
    for stream in sharer_streams(submission.accesses, submission.stream, None, submission.name):
        ready.meet(stream)
    ready.order()
    cdef list flags = submission.accesses.leave_polls_unrecorded()
    submission.run(launch)
    if submission.ticket and ready.ticket:
        stalled = [submission.stream, *(submission.other_streams or ())]
        note_polling(flags, stalled, ready.fence, submission.fence)
    return 0
