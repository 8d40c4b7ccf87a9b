import { mount } from 'svelte';
import './chat.css';
import Chat from './Chat.svelte';
import { connectToHost } from './state/panel.svelte';
import { installPressGuard } from './ui/press-guard';

installPressGuard();
mount(Chat, { target: document.body });
connectToHost();
