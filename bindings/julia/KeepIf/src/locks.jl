# Lets tasks share tables. The library's own locks are not enough: they cover neither a table's
# buffers nor the order of streams, and waiting for one would block a thread, not just a task.

# Runs `body` while holding the locks of `t` and its partners. A task that waits holds none of
# them, so calls that name the same tables in different orders cannot deadlock.
@inline function locked(body::F, t::Table, partners) where {F}
    busy = try_locks(t, partners)
    while busy !== nothing
        busy = @lock busy try_locks(t, partners)
    end
    try
        return body()
    finally
        foreach(partner -> unlock(partner.lock), partners)
        unlock(t.lock)
    end
end

# Takes all the locks, or takes none and returns one that another task holds.
function try_locks(t::Table, partners)
    trylock(t.lock) || return t.lock
    busy = findfirst(partner -> !trylock(partner.lock), partners)
    busy === nothing && return nothing
    for i in 1:busy-1
        unlock(partners[i].lock)
    end
    unlock(t.lock)
    return partners[busy].lock
end
