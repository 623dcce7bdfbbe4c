name: retrylab check
description: Fail a change that adds a faulty retry loop, or makes a benchmark allocate more

inputs:
  tools:
    description: The tools to run, with spaces between them
    default: retryvet allocgate
  retryvet-args:
    description: More flags for retryvet, and then its packages. They are split at white space
    default: ./...
  allocgate-args:
    description: More flags for allocgate run, and its packages. They are split at white space
    default: ./...
  instructions:
    description: If true, allocgate also gates instructions, and valgrind is installed if it is missing
    default: "false"
  working-directory:
    description: Where the tools run
    default: .
  base:
    description: The commit to compare with, if not the one that the event calls for
    default: ""
  comment:
    description: If true, keep one comment on the pull request up to date
    default: "true"
  comment-key:
    description: Tells this comment from others of the same action, as in a matrix
    default: ${{ github.workflow }}/${{ github.job }}
  token:
    description: "For the comment, which needs pull-requests: write"
    default: ${{ github.token }}

outputs:
  report:
    description: The path of the Markdown report
    value: ${{ steps.prepare.outputs.work }}/report.md

# Inputs reach the scripts as variables, so that none can become a command.
runs:
  using: composite
  steps:
    - id: prepare
      name: Make a directory
      shell: bash
      run: echo "work=$(mktemp -d "$RUNNER_TEMP/retrylab.XXXXXX")" >>"$GITHUB_OUTPUT"
    - name: Build the tools
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        WORK: ${{ steps.prepare.outputs.work }}
        TOOLS: ${{ inputs.tools }}
        INSTRUCTIONS: ${{ inputs.instructions }}
      run: bash "$GITHUB_ACTION_PATH/build.sh"
    - name: Check the change
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        WORK: ${{ steps.prepare.outputs.work }}
        TOOLS: ${{ inputs.tools }}
        INSTRUCTIONS: ${{ inputs.instructions }}
        RETRYVET_ARGS: ${{ inputs.retryvet-args }}
        ALLOCGATE_ARGS: ${{ inputs.allocgate-args }}
        BASE: ${{ inputs.base }}
      run: bash "$GITHUB_ACTION_PATH/check.sh"
    # Only this step gets the token, and it runs none of the change's code.
    - name: Comment on the pull request
      if: ${{ !cancelled() && inputs.comment == 'true' }}
      shell: bash
      env:
        WORK: ${{ steps.prepare.outputs.work }}
        KEY: ${{ inputs.comment-key }} ${{ inputs.working-directory }} ${{ inputs.tools }}
        TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/comment.sh"
