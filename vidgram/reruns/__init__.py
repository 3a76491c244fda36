"""How a study knows that a costly piece of work, a *step*, is finished.

A step (`step.py`) names its outputs, its inputs and the settings that decide its result. When its job succeeds
(`job.py`), a *receipt* is written beside the outputs (`receipt.py`). It holds those settings, a *fingerprint* of the
content of each input (`inputs.py`), and a digest of the result. Dates and places play no part.

The *ledger* (`ledger.py`) is the only judge. A step is *current*, which means finished, if all of these hold:

1. The steps whose results it reads are current.
2. It has a receipt.
3. Its settings are those in the receipt. One of them is the step's `version`, which a fix to its code may raise.
4. The fingerprint of each input is that in the receipt. An input whose content is unknown counts as unchanged, as a
   deleted download does. So does a grammar's dataset, if the words that the run read are the same (`run_records.py`).
5. Its outputs are whole. The *key files*, which tell one result from another, have the digest in the receipt, and the
   other files have their sizes.

A teacher's scores are *dispensable*: conditions 1 and 4 pass over them, and they are made only for a run that is due.
All that decides them is among that run's own settings and inputs. A step that the user *forces* is due in any case.

Otherwise the step is *due*, and the ledger says why. The workflow asks the ledger when it plans, and again just before
it starts a step's job, since an earlier step may have been made again with the same result. A job that does start
always does its work.

A result without a receipt gets one if other evidence shows that it is current: the records that the first release
left in `.snakemake` (`first_release.py`), or a grammar's own `run.json` (`migration.py`).
"""
