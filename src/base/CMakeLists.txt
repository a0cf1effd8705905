gpuready_sources(arena.c decode.c error.c hostlist.c hostlist_fold.c log.c release.c span.c text.c version.c)
gpuready_sources(credentials.c groups.c hostfile.c json.c lock.c names.c)
