"""The machinery behind `inference.fit`, parts of which `hmc` and `advi.fit` use too.

No notebook teaches it. black_box.py calls it in this order:

    target.py          the user's model, as a log density of unconstrained values
    start.py           the first q
    gradient_check.py  tests of the user's functions, at draws from that q
    scales.py          a better first q, if the unknowns are in unusual units
    ascent.py          the loop of steps. diagonal_step.py is the step that no notebook reads
    stopping.py        when that loop may stop
    jumps.py           a test for a jump in log p, which a gradient would hide
    modes.py           restarts at another mode, which peaks.py looks for
    result.py          what the fit returns
"""
