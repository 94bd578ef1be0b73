grounding: balanced
