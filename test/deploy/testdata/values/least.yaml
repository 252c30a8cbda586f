image: weir:local
store: {storageClass: nfs}
