#!/bin/sh
# Stands in for Nsight Compute: keeps its arguments, runs the program, and leaves the text of the
# file `answer` beside it as its log, or of `source` for that page.
here=${0%/*}
if [ "$1" = --query-metrics ]; then
    echo 'sm__ops_path_tensor_src_fp16    Counter'
    exit
fi
echo "$@" >>"$here/calls"
page=answer
while [ "${1#--}" != "$1" ]; do
    case $1 in
    --csv) shift ;;
    --log-file) log=$2 && shift 2 ;;
    --page) page=$2 && shift 2 ;;
    *) shift 2 ;;
    esac
done
cp "$here/$page" "$log"
"$@"
