"""`ox.graphed`: a function's meaning at a graph's speed. Private.

function   what each call does: run plainly, be watched, be recorded or be replayed
reach      the names that the code which has run can look up
state      the walk from those names to a key and a list of arrays
kinds      what the walk and the watch make of each type and each compiled function
call       one call, and what it does when it is watched
watch      a plain call, with an eye on the code that runs
changes    what a call has rebound, and how to do the same again
recorder   one call under `ox.capture`
replay     one call as one submission
arrays     new arrays that are like others, in their own library
payoff     whether the replays are quicker
"""
