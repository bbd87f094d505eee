"""Records what a release promises, and holds later ones to it. See tools/record-abi and .ci/abi."""
