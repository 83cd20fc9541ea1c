"""Every change that a user can ask for, as one function that its route and its command both call.

An operation takes a transaction and the caller. It checks the request and the caller's regions,
makes the change, writes its audit entry in the same transaction, and returns a record. One that
also stores files, or commits in steps, takes the state in place of a transaction.
"""
