name: Afterloop
description: Gives a step its lessons from an Afterloop server, and writes the project's findings to the job summary.
inputs:
  url:
    description: The address of `afterloop serve`.
    required: true
  token:
    description: A token with the scope read. With publish too, the server notes which lessons the run got.
    required: false
  stage:
    description: The stage whose lessons to get, such as generation or autofix.
    default: generation
  project:
    description: The project. By default, the repository.
    required: false
  summary:
    description: Whether to write the findings to the job summary.
    default: "true"
outputs:
  lessons:
    description: The block for a prompt. It is empty if there is none, or if the server is away.
  status:
    description: Of the findings - ok, warning, critical or no_data. It is empty if the server is away.
runs:
  using: node24
  main: action/main.mjs
