# shellcheck shell=sh
# Mounted after an image's own environment scripts: adds envprop's preloads to those that they set.
while [ -n "${ENVPROP_PRELOAD:-}" ]; do
    case ":${LD_PRELOAD:-}:" in
    *":${ENVPROP_PRELOAD%%:*}:"*) ;;
    *) export LD_PRELOAD="${LD_PRELOAD:+$LD_PRELOAD:}${ENVPROP_PRELOAD%%:*}" ;;
    esac
    ENVPROP_PRELOAD=${ENVPROP_PRELOAD#*:}
done
unset ENVPROP_PRELOAD
