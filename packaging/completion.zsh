#compdef mqlab mqlabd
local previous=$words[CURRENT-1] second= offer
local -a offers
((CURRENT > 2)) && second=$words[2]
compset -P 1 '--*=' && previous=${IPREFIX%=}
for offer in $(_mqlab_offers "$words[1]" "$second" "$previous" "$PREFIX"); do
    case $offer in
    FILE) _files ;;
    DIR) _files -/ ;;
    *) offers+=($offer) ;;
    esac
done
compadd -a offers
