#!/usr/bin/env bash
# One task of a job array: sbatch --array=1-N shard.sbatch FOLDER COMMAND PLUGIN [OPTION...]
# FOLDER must be visible from every node. To run shard 3 of 8 again:
#   sbatch --array=3 --export=ALL,SHARDS=8 shard.sbatch ...
#SBATCH --job-name=opfuzz
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

folder=$1
shift
shard=${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array=1-N}
report=$folder/shard-$shard.json
rm -f "$report"
# In a shared corpus, what a task reports would depend on what the others had saved by then.
corpus=$folder/corpus-$shard.${SLURM_RESTART_COUNT:-0}

status=0
"${OPFUZZ:-opfuzz}" "$@" --shard "$shard/${SHARDS:-$SLURM_ARRAY_TASK_MAX}" \
  --jobs "${SLURM_CPUS_PER_TASK:-1}" --corpus "$corpus" --json "$report" || status=$?
# Findings are the task's result, and no reason for Slurm to count it as failed.
exit $((status == 1 ? 0 : status))
