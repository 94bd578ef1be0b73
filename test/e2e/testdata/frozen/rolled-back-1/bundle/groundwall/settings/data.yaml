grounding: "off"
