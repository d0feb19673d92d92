"""Learn this hand: fit the reader and CINet to a stone's confirmed characters.

    learnt = learn.learn(witnesses, settings)           # needs torch; reports and is cancelled through `progress`
    if learnt.hand:                                     # bytes, for a project to keep
        Reader(replace(settings, hand=learnt.hand))     # and so with `open_restorer`

`witnesses` are a stone's rubbings, and may come one at a time. A character is confirmed if it has a `reading`; a
`guess` is never learnt from. Too few of them is a `TabenError`. `settings` gives the device, the reading weights and,
in `weights`, CINet's; learning starts from those, whatever `settings.hand` is.

`values` needs no torch. `Learnt.reader` and `Learnt.restorer` are each an `Outcome`: a figure `before` and `after` on
characters held aside, and whether that is `better`. The hand holds only the parts that did better, and is None if
neither did. `Learnt.described()` is JSON.

A part fits only the weights that it was learnt on, and is left unused with any others, as it is by CIRI and Orpaint.
Where one is in use, `Reader.about`, and CINet's `about` and so each candidate's provenance, have `"hand_sha256"`: the
SHA-256 of the bytes, as `values.name_of` gives it.
"""
