# balanced: a write needs evidence of its own, and a read may support the task.
# strict: every call needs evidence of its own.
# off: for clients that cannot supply a task.
grounding: balanced
