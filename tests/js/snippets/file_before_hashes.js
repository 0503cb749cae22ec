const c=require('crypto'),fs=require('fs');
fs.readFile(__filename,()=>console.log('file'));
let n=0;for(let i=0;i<4;i++)c.pbkdf2('a','b',100000,64,'sha512',()=>n++||console.log('first hash'));
