title: Documents
