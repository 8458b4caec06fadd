name: gridlock
description: Run a CUDA program on a virtual NVIDIA GPU, and fail if it hangs, misuses the GPU or runs no kernel
branding:
  icon: cpu
  color: green

inputs:
  command:
    description: The program and its arguments. Quotes group words; nothing is expanded.
    required: true
  verb:
    description: run, explore or profile
    default: explore
  gpus:
    description: What --gpu takes. By default that of gridlock.toml, or h100.
    default: ""
  options:
    description: More options, such as --check races
    default: ""
  sarif:
    description: Where to write the findings as SARIF
    default: gridlock.sarif
  junit:
    description: Where to write the verdicts as JUnit XML
    default: gridlock.xml

runs:
  using: composite
  steps:
    # Inputs travel in the environment. Inside `run`, the shell would take them for code.
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action"'
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_VERB: ${{ inputs.verb }}
        INPUT_GPUS: ${{ inputs.gpus }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_JUNIT: ${{ inputs.junit }}
